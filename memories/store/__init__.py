"""The only code that writes a memory, and the rules for who may see one."""
