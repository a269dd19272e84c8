/* These stand-ins have no code: the loader finds every symbol in libocelot.so, which they depend on. */
typedef int Nothing;
