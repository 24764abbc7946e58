"""The model file and its rows file, in every version."""
