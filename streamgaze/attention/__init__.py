"""Where attention goes: areas, triggers, scanpaths and viewing structure."""
