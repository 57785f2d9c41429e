# Builds the two agents, the two stubs, the launcher, and the Java class that describes their layouts.
OUT ?= $(CURDIR)/target
SOURCE := src/main/c
WORK := $(OUT)/native
RESOURCES := $(OUT)/generated-resources/dev/forensics/agent
ABI := $(OUT)/generated-sources/abi/dev/forensics/agent/Abi.java
HEADERS := $(wildcard $(SOURCE)/*/*.h $(SOURCE)/*/*.inc) Makefile

RECORDER := $(filter-out $(addprefix $(SOURCE)/,abi/% launcher/% replayer/%),$(sort $(wildcard $(SOURCE)/*/*.c))) \
	$(addprefix $(SOURCE)/x86/,entry.S transfers.S routines.S judged_calls.S)
REPLAYER := $(wildcard $(SOURCE)/replayer/*.c) $(addprefix $(SOURCE)/x86/,replayer_entry.S routines.S)

COMMON := -std=gnu11 -O2 -g -Wall -Wextra -Werror -I$(SOURCE) -ffile-prefix-map=$(CURDIR)=.
# No libc, no vector registers, and no use of the program's thread-local storage.
FREESTANDING := $(COMMON) -ffreestanding -fpie -fvisibility=hidden -mgeneral-regs-only -fno-stack-protector \
	-fcf-protection=none -fno-asynchronous-unwind-tables -fno-strict-aliasing -U_FORTIFY_SOURCE \
	-mstringop-strategy=unrolled_loop -mno-red-zone
WHOLE_AGENT := $(FREESTANDING) -flto -flto-partition=one \
	-nostdlib -static -no-pie -Wl,-T,$(WORK)/agent.ld,--build-id=none,--no-relax

all: $(ABI) $(WORK)/forensics-launch $(addprefix $(RESOURCES)/,recorder.bin boot.bin resume.bin calls.bin windows.bin \
	replayer.elf forensics-launch)

$(WORK) $(RESOURCES) $(dir $(ABI)):
	mkdir -p $@

$(WORK)/agent.ld: $(SOURCE)/abi/agent.ld $(HEADERS) | $(WORK)
	$(CC) -E -P -x c -I$(SOURCE) $< -o $@

$(WORK)/recorder.elf: $(RECORDER) $(WORK)/agent.ld
	$(CC) $(WHOLE_AGENT) -Wl,-e,0 $(filter %.c %.S,$^) -o $@

$(WORK)/replayer.elf: $(REPLAYER) $(WORK)/agent.ld
	$(CC) $(WHOLE_AGENT) -DIS_REPLAYER -Wl,-e,_start $(filter %.c %.S,$^) -o $@

$(WORK)/%.o: $(SOURCE)/x86/%.S $(HEADERS) | $(WORK)
	$(CC) $(COMMON) -c $< -o $@

# Static, so that it starts inside any sandbox and on any distribution.
$(WORK)/forensics-launch: $(wildcard $(SOURCE)/launcher/*.c) $(HEADERS) | $(WORK)
	$(CC) $(COMMON) -static -s $(filter %.c,$^) -o $@

$(RESOURCES)/recorder.bin: $(WORK)/recorder.elf | $(RESOURCES)
	objcopy -O binary $< $@

$(RESOURCES)/boot.bin $(RESOURCES)/resume.bin: $(RESOURCES)/%.bin: $(WORK)/%.o | $(RESOURCES)
	objcopy -O binary -j .text $< $@

$(RESOURCES)/windows.bin: $(WORK)/recorder.elf | $(RESOURCES)
	objcopy -O binary -j .windows $< $@

# A system call without its note (x86/call_notes.h) could get a sandboxed service killed.
$(WORK)/%.notes: $(WORK)/%
	objcopy --dump-section .call_notes=$@ $< $@.unused
	test $$(objdump -d -j .text $< | grep -cw syscall) -eq $$(($$(wc -c < $@) / 64)) \
		|| { echo "$*: a syscall instruction lacks its note. Use kernel() or OWN_CALL." >&2; exit 1; }

$(RESOURCES)/calls.bin: $(WORK)/boot.o.notes $(WORK)/recorder.elf.notes | $(RESOURCES)
	cat $^ > $@

$(RESOURCES)/replayer.elf: $(WORK)/replayer.elf | $(RESOURCES)
	strip $< -o $@

$(RESOURCES)/forensics-launch: $(WORK)/forensics-launch | $(RESOURCES)
	cp $< $@

$(ABI): $(SOURCE)/abi/export.c $(HEADERS) | $(WORK) $(dir $(ABI))
	$(CC) $(COMMON) $< -o $(WORK)/export-abi
	$(WORK)/export-abi > $@

# Without LTO, so that each object's symbols show what its file calls. Nothing else is wanted of these objects.
$(WORK)/apart/%.o: $(SOURCE)/% $(HEADERS)
	mkdir -p $(@D)
	$(CC) $(FREESTANDING) -O1 -g0 -w -c $< -o $@

check: $(RECORDER:$(SOURCE)/%=$(WORK)/apart/%.o)
	./check-layers $(SOURCE) $(WORK)/apart $(RECORDER:$(SOURCE)/%=%)

.PHONY: all check
.DELETE_ON_ERROR:
