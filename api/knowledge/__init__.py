"""What an engineer knows, as a change of variables around any family."""
