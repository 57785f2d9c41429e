// Go calls C, which calls Go, twice over. The innermost Go panics, or calls C that writes.
package main

/*
#include <unistd.h>
extern void back(int);
static __attribute__((noinline)) void inner(int depth) { if (depth < 0) (void)!write(1, "C\n", 2); else back(depth); __asm__(""); }
static void outer(int depth) { inner(depth); __asm__(""); }
*/
import "C"

//export back
func back(depth C.int) {
	if depth > 0 {
		C.outer(depth - 1)
	}
	C.outer(-1)
	panic("called back") // panic
}

func main() {
	C.outer(1)
}
