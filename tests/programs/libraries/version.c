// A library that tells which build it is.

int version(void) {
    return VERSION;
}
