"""What a traveller asks for: the fields, and what a changed plan carries over."""
