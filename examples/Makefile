# Kernels in CUDA, a host in C:  NAME.cu -> NAME.ptx -> NAME.o and NAME.h -> a program, with main.c.
#
#     make run       builds and runs them
#     make tune      the same for the examples of autotuning
#     make plugin    builds the example of a plug-in, and runs saxpy with it

# The source tree's build, or else the Ocelot in PATH.
ifneq ($(wildcard ../build/bin/ptx2obj),)
OCELOT ?= ../build
OUT ?= ../build/examples
else
OCELOT ?= $(or $(shell OcelotConfig -p),$(error build Ocelot first, or put its tools in PATH))
OUT ?= out
endif
NVCC ?= $(shell command -v nvcc)
CLANG ?= clang-22
CFLAGS ?= -O2 -Wall -Wextra

ifneq ($(NVCC),)
MAKE_PTX = $(NVCC) -ptx
else
MAKE_PTX = $(CLANG) -x cuda -S -O2 --cuda-device-only --cuda-gpu-arch=sm_75 --cuda-feature=+ptx80 -nocudainc \
           -nocudalib -Wno-unknown-cuda-version -include "$(OCELOT)"/include/ocelot/clang_cuda.h
endif

EXAMPLES = saxpy mandelbrot
TUNED = pipeline online
vpath %.cu $(EXAMPLES)

all: $(EXAMPLES:%=$(OUT)/%)

run: all
	$(OUT)/saxpy
	$(OUT)/mandelbrot $(OUT)/mandelbrot.bmp

# A newer compiler remakes the kernels. Spaces in its path are escaped.
$(EXAMPLES:%=$(OUT)/%.o) $(EXAMPLES:%=$(OUT)/%.h): $(subst $() ,\ ,$(OCELOT))/bin/ptx2obj

$(OUT)/%.ptx: %.cu
	@mkdir -p $(OUT)
	$(MAKE_PTX) $< -o $@

$(OUT)/%.o $(OUT)/%.h: $(OUT)/%.ptx
	"$(OCELOT)"/bin/ptx2obj $< -o $(OUT)/$*.o --header $(OUT)/$*.h

$(OUT)/%-main.o: %/main.c $(OUT)/%.h
	$(CC) $(CFLAGS) -I$(OUT) -c $< -o $@

$(EXAMPLES:%=$(OUT)/%): $(OUT)/%: $(OUT)/%-main.o $(OUT)/%.o
	"$(OCELOT)"/bin/ocelot-ld $^ -o $@

tune: $(TUNED:%=$(OUT)/%)
	"$(OCELOT)"/bin/ocelot tune tuning/matmul.json -o $(OUT)/matmul.json
	$(OUT)/pipeline tuning/pipeline.cu
	$(OUT)/online tuning/online.cu

$(TUNED:%=$(OUT)/%): $(OUT)/%: tuning/%.c
	@mkdir -p $(OUT)
	$(CC) $(CFLAGS) -I"$(OCELOT)"/include -c $< -o $@.o
	"$(OCELOT)"/bin/ocelot-ld $@.o -o $@

plugin: $(OUT)/cache.so $(OUT)/saxpy
	"$(OCELOT)"/bin/ocelot run --plugin=$(OUT)/cache.so -- $(OUT)/saxpy

$(OUT)/cache.so: plugin/cache.c
	@mkdir -p $(OUT)
	$(CC) $(CFLAGS) -shared -fPIC -I"$(OCELOT)"/include $< -o $@

clean:
	$(RM) $(OUT)/cache.so
	$(RM) $(foreach name,$(TUNED),$(OUT)/$(name) $(OUT)/$(name).o) $(OUT)/matmul.json $(OUT)/matmul.svg
	$(RM) $(foreach name,$(EXAMPLES),$(addprefix $(OUT)/$(name),.ptx .o .h .bmp -main.o) $(OUT)/$(name))

.PHONY: all run tune plugin clean
.SECONDARY:
