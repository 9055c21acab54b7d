"""Every judgement, behind one protocol, with a local and a model implementation."""
