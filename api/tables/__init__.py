"""Tables before a fit: a look at the user's, and the demo's."""
