"""Models of the real parts, in millimetres. Only `meshes` gives metres."""
