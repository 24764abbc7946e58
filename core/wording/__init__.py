"""What every interface says in the same way: messages, notes, numbers and tables."""
