"""The content of the Word document: the views, arranged and worded as a journal paper."""
