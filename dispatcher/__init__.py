"""Turns requests into typed actions, confirms them, runs them and learns from them."""
