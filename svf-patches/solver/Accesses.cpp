// Memory: loads, stores and block copies, word by word.

#include "solver/Memory.h"

#include <numeric>

namespace stockade::solver {

static constexpr auto Word = static_cast<int64_t>(flow::WordSize);
static constexpr Position EveryWord{0, flow::WordSize};
/// An access of this size is part of a copy of bytes, and has a cell of its
/// own.
static constexpr uint64_t AsBytes = 0;
static constexpr Position ByteCell{0, 1};
/// Bounds the words of an object of unknown size that are told apart, since a
/// cycle of block copies can make new ones without end.
static constexpr size_t MostCells = 512;
/// A block copy of more elements than this keeps their stride instead.
static constexpr uint64_t MostElementsCopied = 64;

static bool overlap(Position Left, Position Right) {
  auto Common = static_cast<int64_t>(std::gcd(Left.Stride, Right.Stride));
  int64_t Distance = Left.Offset - Right.Offset;
  return Common ? Distance % Common == 0 : Distance == 0;
}

void Memory::follow(Pointers Base, Graph::Watcher Visit) {
  if (Base.isMany())
    Sets.follow(Base.Id);
  forEach(Base, [this, Owner = Sets.owner(),
                 Visit = std::move(Visit)](Element Member) {
    uint32_t Outer = Sets.owner();
    enter(Owner);
    Visit(Member);
    enter(Outer);
  });
}

std::vector<Position> Memory::wordsOf(Element Base, Position At,
                                      uint64_t Size) const {
  if (Size == AsBytes && At == EveryWord)
    return {ByteCell};
  const Object &In = Objects[objectOf(Base)];
  Position Start = Locations[Base].At + At;
  if (Start.Stride % Word != 0)
    return {EveryWord};
  std::vector<Position> Words;
  int64_t Misalignment = Start.Offset & (Word - 1);
  for (int64_t Done = -Misalignment; Done < static_cast<int64_t>(Size);
       Done += Word) {
    Position Next = Start + Position{Done, 0};
    // No correct run goes out of bounds: the pointer is there by imprecision.
    if (In.Size && !Next.Stride &&
        static_cast<uint64_t>(Next.Offset) >= In.Size)
      continue;
    if (!In.Size && In.Cells.size() >= MostCells && !In.Cells.contains(Next))
      return {EveryWord};
    Words.push_back(Next);
  }
  return Words;
}

Memory::Cell &Memory::cell(ObjectId Id, Position At) {
  Object &In = Objects[Id];
  auto [Entry, IsNew] = In.Cells.try_emplace(At);
  Cell &New = Entry->second;
  if (!IsNew)
    return New;
  New.Written = Sets.addNode();
  New.Read = At.Stride ? Sets.addNode() : New.Written;
  auto Link = [&](Position OtherAt, const Cell &Other) {
    if (overlap(At, OtherAt)) {
      Sets.connect(New.Written, Other.Read);
      Sets.connect(Other.Written, New.Read);
    }
  };
  if (At.Stride) {
    In.Progressions.push_back(At);
    for (const auto &[OtherAt, Other] : In.Cells)
      Link(OtherAt, Other);
  } else {
    for (Position OtherAt : In.Progressions)
      Link(OtherAt, In.Cells[OtherAt]);
  }
  if (In.HasSuspectContents)
    suspect(New.Read);
  return New;
}

void Memory::read(Element Base, Position At, uint64_t Size, Node To) {
  if (Base < Blob)
    suspect(To);
  else if (isBlob(Base))
    Sets.connect(BlobContents, To);
  else if (isFollowable(Base))
    for (Position Each : wordsOf(Base, At, Size))
      Sets.connect(cell(objectOf(Base), Each).Read, To);
}

void Memory::write(Element Base, Position At, uint64_t Size, Pointers Stored) {
  if (isBlob(Base))
    return flow(Stored,
                mergingNode(Base == Blob ? Merger{flow::Cause::Merged,
                                                  {Sets.owner(), flow::NoSite}}
                                         : mergerOfContents(objectOf(Base))));
  if (!isFollowable(Base))
    return;
  Object &In = Objects[objectOf(Base)];
  if (In.Kind == ObjectKind::Constant && In.IsSealed)
    return;
  for (Position Each : wordsOf(Base, At, Size)) {
    Cell &Target = cell(objectOf(Base), Each);
    flow(Stored, Target.Written);
    if (std::exchange(Target.IsWritten, true))
      continue;
    for (size_t Index = 0; Index < In.Transfers.size(); ++Index)
      PendingCopies.push_back({In.Transfers[Index], Each, Target.Written});
  }
  finishTransfers();
}

Pointers Memory::load(Pointers Base, Position At, uint64_t Size) {
  if (Base.isNone())
    return {};
  if (Base.isOne() && !isBlob(Base.Id) && isFollowable(Base.Id)) {
    std::vector<Position> Words = wordsOf(Base.Id, At, Size);
    if (Words.size() == 1)
      return Pointers::many(cell(objectOf(Base.Id), Words.front()).Read);
  }
  auto [To, IsNew] = nodeFor({flow::Op::Load, Base, At, Size});
  if (IsNew)
    follow(Base, [=, this](Element Member) { read(Member, At, Size, To); });
  return Pointers::many(To);
}

void Memory::store(Pointers Base, Position At, uint64_t Size, Pointers Stored) {
  if (Stored.isNone() || Base.isNone())
    return;
  if (Base.isOne())
    return write(Base.Id, At, Size, Stored);
  auto [From, IsNew] = nodeFor({flow::Op::Store, Base, At, Size});
  flow(Stored, From);
  if (IsNew)
    follow(Base, [=, this](Element Member) {
      write(Member, At, Size, Pointers::many(From));
    });
}

void Memory::move(Pointers To, Pointers From, uint64_t Size) {
  if (To.isNone() || From.isNone())
    return;
  // What is copied without a bound is nearly always text, which is not worth
  // following word by word. Nor is being read as text by a widely shared
  // function any reason to give up on an object.
  if (Size == 0 && (To.isMany() || From.isMany())) {
    auto [Bytes, IsNew] = nodeFor({flow::Op::Move, From, EveryWord, 0});
    if (IsNew)
      forEach(From, [=, this](Element Member) {
        read(Member, EveryWord, Word, Bytes);
      });
    return store(To, EveryWord, AsBytes, Pointers::many(Bytes));
  }
  // Going through a buffer keeps the cost linear in the two sets.
  Element Middle = From.isOne() ? From.Id
                   : To.isOne()
                       ? To.Id
                       : addressOf(addObject(ObjectKind::Variable, Size));
  if (From.isMany())
    follow(From, [=, this](Element Member) { transfer(Middle, Member, Size); });
  if (To.isMany() || From.isOne())
    follow(To, [=, this](Element Member) { transfer(Member, Middle, Size); });
}

void Memory::transfer(Element To, Element From, uint64_t Size) {
  if (To < Blob)
    return;
  if (From < Blob || (isFollowable(From) && hasSuspectContents(objectOf(From))))
    suspectCopy({{}, To, Size});
  if (isBlob(From)) {
    PendingCopies.push_back({{{}, To, Size}, EveryWord, BlobContents});
  } else if (isFollowable(From) && Locations[From].At.Stride &&
             Locations[From].At.Stride <= Word) {
    PendingCopies.push_back(
        {{{}, To, Size}, EveryWord, cell(objectOf(From), EveryWord).Read});
  } else if (isFollowable(From)) {
    Object &Source = Objects[objectOf(From)];
    const Transfer &Order =
        Source.Transfers.emplace_back(Transfer{Locations[From].At, To, Size});
    for (const auto &[At, Held] : Source.Cells)
      if (Held.IsWritten)
        PendingCopies.push_back({Order, At, Held.Written});
  }
  finishTransfers();
}

void Memory::finishTransfers() {
  // One copy sets off the next. A queue keeps long chains off the stack.
  if (std::exchange(IsTransferring, true))
    return;
  for (; !PendingCopies.empty(); PendingCopies.pop_front())
    copyWord(PendingCopies.front());
  IsTransferring = false;
}

void Memory::copyWord(const WordCopy &Next) {
  const auto &[Order, At, Held] = Next;
  auto Size = static_cast<int64_t>(Order.Size ? Order.Size : INT32_MAX);
  auto WriteAt = [&](int64_t Offset) {
    int64_t Start = std::max<int64_t>(Offset, 0),
            End = std::min(Offset + Word, Size);
    if (Start < End)
      write(Order.To, {Start, 0}, End - Start, Pointers::many(Held));
  };
  Position Within = At + Position{-Order.From.Offset, Order.From.Stride};
  auto Stride = static_cast<int64_t>(Within.Stride);
  if (!Stride)
    return WriteAt(Within.Offset);
  if (!Order.Size && Stride <= Word)
    return write(Order.To, EveryWord, AsBytes, Pointers::many(Held));
  if (Size / std::max(Stride, Word) > static_cast<int64_t>(MostElementsCopied))
    return write(Order.To, Within, Word, Pointers::many(Held));
  if (Stride <= Word)
    return write(Order.To, {}, Size, Pointers::many(Held));
  for (int64_t Offset = Within.Offset - Stride; Offset < Size; Offset += Stride)
    WriteAt(Offset);
}

std::vector<Node> Memory::contentsOf(ObjectId Id) const {
  std::vector<Node> Contents;
  for (const auto &[At, Held] : Objects[Id].Cells)
    if (At != ByteCell)
      Contents.push_back(Held.Written);
  return Contents;
}

} // namespace stockade::solver
