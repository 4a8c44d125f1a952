"""`gyrus review`, and `gyrus report` for the reports that it makes."""
