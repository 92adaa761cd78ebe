"""One module or package for each analysis, independent of any output."""
