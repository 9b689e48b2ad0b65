"""What a table of votes is: its schema, ids and gold; files as frames; safe writing."""
