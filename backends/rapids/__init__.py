"""The RAPIDS engine: cuDF prepares tables and cuML fits models."""
