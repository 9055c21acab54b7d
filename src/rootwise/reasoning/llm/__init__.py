"""The reasoner that asks a language model. One module for each task holds its prompt beside its schema."""
