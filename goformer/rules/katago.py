from goformer.rules.rule_sets import from_katago, to_katago

__all__ = ["from_katago", "to_katago"]
