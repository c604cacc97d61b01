dnl The language plugins are built when their runtime's headers are present.
