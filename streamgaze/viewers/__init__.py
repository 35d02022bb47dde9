"""Viewer embeddings: groups of people by how they look at a scene. The only package that imports PyTorch."""
