/* Keeps a plugin's globals from the dynamic loader, where an exception would end the process.
   The entry point constructs them instead. */
SECTIONS {
  triode_initialisers : ALIGN(8) {
    HIDDEN(__start_triode_initialisers = .);
    KEEP(*(.init_array))
    HIDDEN(__stop_triode_initialisers = .);
  }
} INSERT AFTER .fini_array;
