"""Output formats: terminal, Markdown, JSON, workbook, HTML report and live panel."""
