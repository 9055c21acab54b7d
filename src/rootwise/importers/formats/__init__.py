"""One module for each format. The registry finds every `IMPORTER` here."""
