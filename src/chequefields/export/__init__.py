"""Results as images, tables and workbooks."""
