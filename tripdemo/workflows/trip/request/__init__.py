"""What a traveller asks for: the fields, the wishes and the follow-ups."""
