"""Queries on the network: concepts, emotions, paths and names."""
