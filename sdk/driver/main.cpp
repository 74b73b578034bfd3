// The driver and the server are libraries, so that Python can run them too; see python.hpp.

extern "C" int triode_command(int count, char** words);

int main(int argc, char** argv) { return triode_command(argc - 1, argv + 1); }
