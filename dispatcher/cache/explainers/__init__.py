"""Explainers say how a request gives its action, and so how else it could have been said."""
