"""The pages where a person sees, corrects and erases what is remembered about them. They need no JavaScript."""
