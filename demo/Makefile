# The programs of `forensics demo`. Unoptimised, so that gdb shows every variable.
OUT ?= ../target/demo

all: $(OUT)/server $(OUT)/load

$(OUT)/%: %.c Makefile
	mkdir -p $(OUT)
	$(CC) -std=gnu11 -O0 -g -Wall -Wextra -Werror -pthread $(CFLAGS) $< -o $@

.PHONY: all
.DELETE_ON_ERROR:
