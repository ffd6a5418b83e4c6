"""One request and its reply: joins the dialects, the constraint and the scanner. Bytes in, bytes out."""
