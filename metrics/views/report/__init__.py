"""Text and markup for shared exports. Their only input is `ExportData`."""
