// A library with a variable for each thread.

__thread long library_number = 1;

void set_number(long number) {
    library_number = number;
}
