"""Estimators that follow scikit-learn's conventions. Only this package imports scikit-learn."""
