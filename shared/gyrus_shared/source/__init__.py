"""What source text is made of: languages, pieces, the roles of files, and words."""
