/* Draws the Mandelbrot set with a CUDA kernel, saves it as a BMP file, and sketches it on the terminal. */
#include "mandelbrot.h" /* Written by ptx2obj. */

#include <stdio.h>
#include <stdlib.h>

enum { WIDTH = 1200, HEIGHT = 900, LIMIT = 500, TILE = 16 };

static uint32_t pixels[HEIGHT][WIDTH];

static OcelotStatus draw(void) {
    void *device_pixels;
    OcelotStatus status = ocelot_allocate(&device_pixels, sizeof pixels);
    if (status != OCELOT_OK)
        return status;
    OcelotLaunch launch = {.grid = {.x = (WIDTH + TILE - 1) / TILE, .y = (HEIGHT + TILE - 1) / TILE},
                           .block = {.x = TILE, .y = TILE}};
    status = launch_mandelbrot(launch, device_pixels, WIDTH, HEIGHT, LIMIT);
    if (status == OCELOT_OK)
        status = ocelot_copy(pixels, device_pixels, sizeof pixels);
    ocelot_free(device_pixels);
    return status;
}

static bool save(const char *path) {
    enum { HEADER_BYTES = 54, INFO_BYTES = 40, ONE_PLANE_OF_32_BITS = 1 | 32 << 16 };
    const uint32_t header[13] = {HEADER_BYTES + sizeof pixels, 0, HEADER_BYTES, INFO_BYTES, WIDTH, HEIGHT,
                                 ONE_PLANE_OF_32_BITS};
    FILE *file = fopen(path, "wb");
    if (!file)
        return false;
    bool written =
        fputs("BM", file) >= 0 && fwrite(header, sizeof header, 1, file) && fwrite(pixels, sizeof pixels, 1, file);
    return fclose(file) == 0 && written;
}

static void sketch(void) {
    enum { CELL_WIDTH = 16, CELL_HEIGHT = 36 };
    for (int row = CELL_HEIGHT / 2; row < HEIGHT; row += CELL_HEIGHT) {
        for (int column = 0; column < WIDTH; column += CELL_WIDTH) {
            uint32_t pixel = pixels[row][column], red = pixel >> 16;
            putchar(pixel ? " .:-=+**"[red / 32] : '#');
        }
        putchar('\n');
    }
}

int main(int argc, char **argv) {
    const char *path = argc > 1 ? argv[1] : "mandelbrot.bmp";
    OcelotStatus status = draw();
    if (status != OCELOT_OK) {
        fprintf(stderr, "mandelbrot: %s\n", ocelot_status_message(status));
        return 1;
    }
    if (!save(path)) {
        perror(path);
        return 1;
    }
    sketch();
    char *whole_path = realpath(path, NULL);
    printf("mandelbrot: %d x %d pixels saved to %s\n", WIDTH, HEIGHT, whole_path);
    free(whole_path);
    return 0;
}
