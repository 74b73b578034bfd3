// Ctrl-C during a kernel.
//
// Python only notes a signal, and acts on it between bytecodes. A handler of ours, put in front of
// Python's, also sets a flag that generated code looks at. It is installed only while Ctrl-C means
// KeyboardInterrupt, because any other handler expects the call to go on. signal.signal() removes
// it, so it cannot outlast that meaning.

#pragma once

namespace triode::python {

/// While it lives on the main thread, Ctrl-C stops the programs that this thread runs. Making one
/// may run Python code.
class Interruptible {
 public:
  Interruptible();
  Interruptible(const Interruptible&) = delete;
  Interruptible& operator=(const Interruptible&) = delete;
  ~Interruptible();

 private:
  bool armed_;
  const int* outer_ = nullptr;
};

}  // namespace triode::python
