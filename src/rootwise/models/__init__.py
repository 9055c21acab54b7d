"""The bundle of models that run on this machine: the encoder, the tagger, the pair judge and the small maps."""
