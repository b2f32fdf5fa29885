"""Read inputs as bytes or text, and write outputs atomically."""
