// Formats read programs from files and write them to files.
//
// A Python function has no types of its own, so it is read for particular arguments. The host
// describes those, and everything else that the function reaches, as HostValues. The result is
// specialised to their types and layouts; whatever it assumes of their sizes it states as
// requirements.

#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include <triode/ir/program.hpp>
#include <triode/ir/tensor.hpp>
#include <triode/plugin/registry.hpp>
#include <triode/trace/float_errors.hpp>

namespace triode {

struct HostValue {
  enum class Kind : std::uint8_t {
    missing,  ///< There is no such name.
    none,
    number,    ///< `scalar`, `python`. It is an input if `varies`, and otherwise a constant.
    array,     ///< `tensor`, `writeable`. Always an input; its elements are not read.
    text,      ///< `text`
    dtype,     ///< `scalar.dtype`
    tuple,     ///< `items`; for a named tuple, `keys` as well
    list,      ///< `items`, unless it `varies`: then the host describes them only when asked.
    dict,      ///< `keys`, `items`
    library,   ///< `text`, a qualified name that plugins may know: "numpy", "math.sin"
    function,  ///< `text`, its name; `source`, its file; `line`. For a method, items[0] is self.
    /// Anything with attributes, a user's module included. `text` names its type. Without a host,
    /// it and a named tuple have `keys` and `items`, and `text` is a ResultForm's `name`.
    object,
    unusable,  ///< `text` says what it is and why: "an array of strings".
    numbers,   ///< A list of any length whose items are of one type: `tensor`, `python`.
    packed,    ///< A container of any size, whose items the host gives as arrays when asked.
  };

  Kind kind = Kind::missing;
  /// The host's own number for it.
  int handle = -1;
  std::string text{};
  Scalar scalar{};
  bool python = false;  ///< A bool, int, float or complex, rather than a NumPy scalar.
  bool varies = false;
  Tensor tensor{};
  bool writeable = true;
  std::vector<HostValue> items{};
  std::vector<std::string> keys{};
  std::shared_ptr<const SourceFile> source{};
  int line = 0;  ///< Of the first decorator, or else of the `def` or `lambda`.
  /// Of an array or a NumPy scalar that is unusable for its dtype: see element_type.hpp.
  std::string element_type{};
};

/// Answers for a running Python. The program is valid only while the answers stay the same.
class Host {
 public:
  virtual ~Host() = default;

  /// A variable of the function's closure or module. Built-ins count as missing.
  virtual HostValue variable(int function, const std::string& name) = 0;
  virtual HostValue default_argument(int function, const std::string& parameter) = 0;
  /// Of an object or a named tuple.
  virtual HostValue attribute(int object, const std::string& name) = 0;
  /// What is stored in a value that has an element type: an array or a number of this type.
  virtual HostValue storage(int, DType) { return {}; }
  /// The function that the user has registered for a library's qualified name.
  virtual HostValue implementation(const std::string&) { return {}; }
};

/// Inputs that came along with others, as the members of an archive do, so that a program need not
/// take them. Each name has the reason why it could not be read, or else an empty text.
using Spares = std::map<std::string, std::string>;

struct ReadRequest {
  enum class Role : std::uint8_t {
    /// Nothing else can run the function, so a refusal lists every obstacle.
    whole,
    /// The host runs it if it is refused. The format then stops at the first obstacle, and also
    /// refuses what would take long to compile, or would lose one of the host's effects.
    optional,
    /// The same for statements that the host has cut out of a function. At `return 2, a, b` they
    /// give
    /// `(None, None, ((a,), (b,)))`, with None in place of a variable that is unbound.
    part,
  };

  /// Either a file, with the name of a function in it if there is a choice, or a lambda that sees
  /// the file's names...
  std::string path{};
  std::string entry{};
  /// ...or a function of a running host.
  Host* host = nullptr;
  HostValue function{};

  std::vector<HostValue> positional{};
  std::vector<std::pair<std::string, HostValue>> keywords{};
  bool strict = true;
  /// As the caller has set them.
  FloatErrors float_errors{};
  Spares spares{};
  /// Whether the gradient of the whole program will be taken; see differentiator.hpp.
  bool differentiated = false;
  /// If it is set, the program serves any sizes and ints, but for those of the inputs named here.
  std::optional<std::set<std::string>> for_any_sizes_but{};
  Role role = Role::whole;
  /// Whether the program may be one that `needs_replay`. Without this it changes none of the host's
  /// objects.
  bool may_replay = true;
  /// Whether the program may call the host's functions, and so can run nowhere else.
  bool may_call_host = false;
  /// Unless the role is `whole`, the share of the format's usual budget that reading may take.
  double budget = 1;
  /// If there is one, the share that reading took is added to it, also when it is refused.
  double* spent = nullptr;
};

/// What an item of a program's result stands for in its source.
struct ResultForm {
  enum class Kind : std::uint8_t {
    plain,
    named_tuple,  ///< `type`, `name`, `keys`
    object,       ///< `type`, `name`, `keys`: a tuple of its attributes
    dict,         ///< `keys`: a tuple of its values
    text,         ///< A position among `keys`.
    numbers,      ///< A vector for a list of Python's numbers.
    rows,         ///< An array for the list of what lies along its first axis.
    /// A tuple or list of lists, for a list of such tuples or lists, or with `keys`, of dicts.
    columns,
    /// A vector of u64 for an int: a signed count of words, then those, lowest first.
    integer,
    /// A tuple of a position and the items among which it chooses, or of such lists.
    alternatives,
    /// A tuple of storage and the description of a dtype, for a value of a plugin's element type.
    elements,
    /// The handle of a list or an object that the host gave, which must come back as itself.
    received,
    /// A tuple of the result and then, for each of `keys`, None or a tuple of what is to be stored
    /// in an object of the host's. A key is "attribute", "global", "items" or "appends", a handle,
    /// and any name. A last item may follow, with None or a number for each key, by which the
    /// stores are to be sorted.
    changes,
    /// A tuple of the plain parts of the container that `name` says: "lists", "dict" or "deque".
    container,
  };

  /// The positions that lead to it. It applies only when the item there is what is `sent`.
  std::vector<int> place;
  ResultKind sent;
  Kind kind = Kind::plain;
  int type = -1;  ///< The host's handle of the class, if the host holds it.
  std::string name{};
  std::vector<std::string> keys{};
};

struct Specialisation {
  Program program;
  /// For each parameter, the handle of its input, or -1 for a symbol that a layout implies.
  /// A Python int is a symbol, and any other number an array of rank 0.
  std::vector<int> inputs{};
  /// Those that are not plain.
  std::vector<ResultForm> forms{};
  /// The source's name for each positional argument of the request.
  std::vector<std::string> positional_names{};
  /// The handles of the objects that it changes. Nothing else that it reads may be the same object.
  std::vector<int> changed{};
  /// If it raises, the host must undo its writes and run the source instead. The source may have
  /// changed objects by then, or may raise an exception of its own or handle this one.
  bool needs_replay = false;
  /// The source may well go on after such an exception.
  bool has_handlers = false;
};

/// Whether the memory of two arrays may overlap, judged by the bounds of each.
bool may_overlap(const Tensor& a, const Tensor& b);

/// Named after the extension of its files, without the dot.
class Format : public Extension {
 public:
  static constexpr auto kind = "format";

  /// Both throw Error unless overridden.
  virtual Specialisation read(const ReadRequest& request, const Registry& registry) const;
  virtual std::string write(const Program& program, const Registry& registry) const;

  /// The name of the function that read() would take, if a file may have several. It is empty if
  /// the file has none of the name that the request asks for.
  virtual std::string entry(const ReadRequest& request) const { return request.entry; }

  /// The entries of a file that can be read without inputs, if it may have several.
  virtual std::vector<std::string> entries(const std::string&) const { return {}; }
};

}  // namespace triode
