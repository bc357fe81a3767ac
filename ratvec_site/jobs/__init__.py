"""Classification jobs, from the upload to the download."""
