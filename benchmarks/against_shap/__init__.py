"""The default `pe` against SHAP and the other rivals, from a sentence to a long review."""
