// An .npz file is a zip archive with one member, NAME.npy, per array.

#include <triode/npy.hpp>

#include <zip.h>

#include <array>
#include <filesystem>
#include <fstream>
#include <set>

#include <triode/outputs.hpp>
#include <triode/support/files.hpp>

#include "npy_format.hpp"

namespace triode {
namespace {

using Archive = std::unique_ptr<zip_t, decltype(&zip_discard)>;
using Member = std::unique_ptr<zip_file_t, decltype(&zip_fclose)>;

constexpr std::string_view member_suffix = ".npy";

std::string describe(int code) {
  zip_error_t error;
  zip_error_init_with_code(&error, code);
  std::string text = zip_error_strerror(&error);
  zip_error_fini(&error);
  return text;
}

std::string why_not_an_archive(const std::string& path) {
  std::string start(6, '\0');
  std::ifstream(path, std::ios::binary).read(start.data(), std::ssize(start));
  if (start == "\x93NUMPY") return "it is a single .npy array; save named arrays with numpy.savez";
  return start.starts_with("PK") ? "the archive is truncated or damaged"
                                 : "it is not an .npz archive";
}

Tensor read_member(zip_t* archive, zip_int64_t index, const std::string& name,
                   const Portion& portion) {
  const Member member(zip_fopen_index(archive, index, 0), &zip_fclose);
  if (!member) fail("{}", zip_strerror(archive));
  const auto read = [&](char* into, std::size_t size) {
    const zip_int64_t count = zip_fread(member.get(), into, size);
    if (count < 0) fail("the archive is damaged ({})", zip_file_strerror(member.get()));
    return static_cast<std::size_t>(count);
  };
  const auto skip = [&](std::int64_t size) {
    zip_stat_t stored{};
    return zip_stat_index(archive, index, 0, &stored) == 0 && stored.comp_method == ZIP_CM_STORE &&
           zip_fseek(member.get(), size, SEEK_CUR) == 0;
  };
  return detail::decode_npy(read, skip, name, portion);
}

std::string array_name(zip_t* archive, zip_int64_t index) {
  const char* const stored = zip_get_name(archive, index, 0);
  std::string_view name = stored != nullptr ? stored : "";
  if (name.ends_with(member_suffix)) name.remove_suffix(member_suffix.size());
  return std::string(name);
}

/// Reads `file`, and calls it `path` in errors.
NamedTensors read_archive(const std::string& file, const std::string& path, const Portion& portion,
                          const Unreadable& unreadable) {
  int code = 0;
  const Archive archive(zip_open(file.c_str(), ZIP_RDONLY, &code), &zip_discard);
  if (!archive)
    fail("cannot read '{}': {}", path,
         code == ZIP_ER_NOZIP ? why_not_an_archive(file) : describe(code));
  NamedTensors tensors;
  std::set<std::string> names;
  for (zip_int64_t index = 0; index < zip_get_num_entries(archive.get(), 0); ++index) {
    const std::string name = array_name(archive.get(), index);
    if (name.ends_with('/')) continue;
    if (!names.insert(name).second) fail("cannot read '{}': two arrays are named '{}'", path, name);
    try {
      tensors.emplace_back(name, read_member(archive.get(), index, name, portion));
    } catch (const Error& error) {
      const std::string problem =
          format("cannot read '{}' in '{}': {}", name, path, error.diagnostic().message);
      unreadable ? unreadable(name, problem) : fail("{}", problem);
    }
  }
  return tensors;
}

zip_buffer_fragment_t fragment(std::string_view bytes) {
  return {reinterpret_cast<zip_uint8_t*>(const_cast<char*>(bytes.data())), bytes.size()};
}

/// As numpy.savez does, this stores it uncompressed and dates it 1980-01-01, so that equal arrays
/// give equal files.
bool add_member(zip_t* archive, const std::string& name, zip_source_t* source) {
  constexpr zip_uint16_t first_dos_date = 1 << 5 | 1;
  if (source == nullptr) return false;
  const std::string member = name + std::string(member_suffix);
  const zip_int64_t index = zip_file_add(archive, member.c_str(), source, ZIP_FL_ENC_UTF_8);
  if (index < 0) zip_source_free(source);
  return index >= 0 && zip_set_file_compression(archive, index, ZIP_CM_STORE, 0) == 0 &&
         zip_file_set_dostime(archive, index, 0, first_dos_date, 0) == 0;
}

/// Writes `file`, and calls it `path` in errors.
template <class Member, class Source>
void write_archive(const std::string& file, const std::string& path,
                   const std::vector<std::pair<std::string, Member>>& members,
                   const Source& source) {
  // libzip deletes an archive that has no members, where NumPy writes the closing record alone.
  if (members.empty()) return write_file(file, "PK\5\6" + std::string(18, '\0'));
  int code = 0;
  Archive archive(zip_open(file.c_str(), ZIP_CREATE | ZIP_TRUNCATE, &code), &zip_discard);
  if (!archive) fail("cannot write '{}': {}", path, describe(code));
  for (const auto& [name, member] : members)
    if (!add_member(archive.get(), name, source(archive.get(), member)))
      fail("cannot write '{}' in '{}': {}", name, path, zip_strerror(archive.get()));
  if (zip_close(archive.get()) != 0)
    fail("cannot write '{}': {}", path, zip_strerror(archive.get()));
  std::ignore = archive.release();
}

}  // namespace

NamedTensors read_npz(const std::string& path, const Portion& portion,
                      const Unreadable& unreadable) {
  if (std::error_code error; std::filesystem::is_regular_file(path, error))
    return read_archive(path, path, portion, unreadable);
  // An archive is read from its end, so a pipe must be copied first.
  const std::string bytes = read_file(path);
  const TemporaryFolder folder;
  const std::string copy = folder.path() + "/copy.npz";
  write_file(copy, bytes);
  return read_archive(copy, path, portion, unreadable);
}

void write_npz(const std::string& path, const NamedTensors& tensors) {
  check_array_output(path);
  std::set<std::string_view> names;
  for (const auto& [name, tensor] : tensors)
    if (!names.insert(name).second)
      fail("cannot write '{}': two arrays are named '{}'", path, name);
  std::vector<std::pair<std::string, detail::EncodedNpy>> arrays;
  for (const auto& [name, tensor] : tensors) arrays.emplace_back(name, detail::encode_npy(tensor));
  const auto source = [](zip_t* archive, const detail::EncodedNpy& array) {
    const std::array parts{fragment(array.header), fragment(array.elements())};
    return zip_source_buffer_fragment(archive, parts.data(), parts.size(), 0);
  };
  replace_file(path, [&](const std::string& draft) { write_archive(draft, path, arrays, source); });
}

void detail::pack_npz(const std::string& file, const std::string& path,
                      const std::vector<std::pair<std::string, std::string>>& members) {
  write_archive(file, path, members, [](zip_t* archive, const std::string& member) {
    return zip_source_file(archive, member.c_str(), 0, 0);
  });
}

}  // namespace triode
