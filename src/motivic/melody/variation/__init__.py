"""The steps of `vary`: from its options to constraints, and from those to variations."""
