"""Moving data in and out: importers, one file per format, and the export of a whole tenant."""
