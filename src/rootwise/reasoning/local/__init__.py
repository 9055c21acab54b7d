"""The reasoner that needs no key: small learned heads on the frozen encoder. `training/` rebuilds them."""
