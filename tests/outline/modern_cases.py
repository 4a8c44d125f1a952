"""Samples in today's style of each language: attributes, generics, records, extensions and conditionals."""

from tests.outline.cases import CASES, case

__all__ = ["CASES"]

case(
    "modern.java",
    """
    package shop;

    @Service
    public sealed class Orders<T extends Item> permits Rush {
        private static final int LIMIT = 5;
        @Override
        public <K> List<T> find(K id) {
            return switch (id) { case Line(int n) when n > 0 -> all; default -> none; };
        }
        public record Line(int count) {
            public Line {
            }
        }
        enum State {
            OPEN {
                int rank() { return 1; }
            };
            int rank() { return 0; }
        }
        @interface Audited {
            String value() default "";
        }
        interface Sink {
            default void flush() {}
        }
    }
    """,
    """
    3-26 class Orders
      5-5 constant Orders.LIMIT
      6-9 method Orders.find
      10-13 class Orders.Line
        11-12 method Orders.Line.Line
      14-19 enum Orders.State
        18-18 method Orders.State.rank
      20-22 interface Orders.Audited
        21-21 prototype Orders.Audited.value
      23-25 interface Orders.Sink
        24-24 method Orders.Sink.flush
    """,
)

case(
    "modern.cpp",
    """
    namespace shop::orders {
    template <typename T>
    concept Priced = requires(T t) { t.price(); };

    using Id = std::uint64_t;

    enum class State : std::uint8_t { Open };

    template <Priced T>
    class [[nodiscard]] Order final : public Base<T> {
    public:
        explicit operator bool() const noexcept { return true; }
        operator std::string() const;
        auto operator<=>(const Order&) const = default;
        T& operator[](int i) { return items[i]; }
        [[nodiscard]] auto total() const -> int { return 0; }
        static constexpr int limit = 5;
        struct Line {
            void print() {}
        };
    #if DEBUG
        void dump();
    #endif
    };

    template <Priced T>
    Order<T>::operator const char*() const { return ""; }

    template <typename T>
        requires Priced<T>
    int sum(T t) { return 0; }

    inline constexpr int kMax = 3;
    }
    """,
    """
    1-34 module shop.orders
      2-3 type shop.orders.Priced
      5-5 type shop.orders.Id
      7-7 enum shop.orders.State
      9-24 class shop.orders.Order
        12-12 method shop.orders.Order.operator bool
        13-13 prototype shop.orders.Order.operator std::string
        14-14 prototype shop.orders.Order.operator<=>
        15-15 method shop.orders.Order.operator[]
        16-16 method shop.orders.Order.total
        18-20 struct shop.orders.Order.Line
          19-19 method shop.orders.Order.Line.print
        22-22 prototype shop.orders.Order.dump if DEBUG
      26-27 method shop.orders.Order.operator const char*
      29-31 function shop.orders.sum
      33-33 constant shop.orders.kMax
    """,
)

case(
    "modern.cs",
    """
    using System;

    namespace Shop.Orders;

    /// <summary>An order.</summary>
    [Serializable]
    public sealed partial class Order<T>(ILogger log) : IOrder where T : class
    {
        public const int Limit = 5;
        private readonly List<T> _items = [];
        public required string Name { get; init; }
        [HttpGet("{id}")]
        public async Task<T?> Find<K>(K id) => await Load(id);
        public static Order<T> operator +(Order<T> a, T b) => a;
        public static implicit operator string(Order<T> a) => a.Name;
        void IDisposable.Dispose() { }
    #if DEBUG
        void Dump() { }
    #else
        void Quiet() { }
    #endif
        #region Nested
        public readonly record struct Line(int Count);
        #endregion
    }

    public record Created(Guid Id);

    file static class Extensions
    {
        public static string Slug(this string text) => text.Trim();
    }
    """,
    """
    3-32 module Shop.Orders
      5-25 class Shop.Orders.Order
        9-9 constant Shop.Orders.Order.Limit
        10-10 variable Shop.Orders.Order._items
        11-11 property Shop.Orders.Order.Name
        12-13 method Shop.Orders.Order.Find
        14-14 method Shop.Orders.Order.operator+
        15-15 method Shop.Orders.Order.operator string
        16-16 method Shop.Orders.Order.Dispose
        18-18 method Shop.Orders.Order.Dump if DEBUG
        20-20 method Shop.Orders.Order.Quiet if !DEBUG
        23-23 class Shop.Orders.Order.Line
      27-27 class Shop.Orders.Created
      29-32 class Shop.Orders.Extensions
        31-31 method Shop.Orders.Extensions.Slug
    """,
)

case(
    "modern.kt",
    """
    @file:JvmName("Orders")
    package shop

    import shop.Item

    @Serializable
    data class Order<T : Item>(val id: Int) : Base() {
        val total: Int
            get() = 1
        @Throws(IOException::class)
        suspend fun <K> find(id: K): T? = null
        companion object Factory {
            const val LIMIT = 5
            fun create() = Order(1)
        }
        inner class Line {
            operator fun plus(other: Line) = this
        }
    }

    sealed interface State {
        data object Open : State
        fun rank(): Int
    }

    fun interface Sink {
        fun take(item: Item)
    }

    @JvmInline
    value class Id(val raw: Int)

    enum class Color {
        RED;
        fun hex() = ""
    }

    fun String.slug(): String = lowercase()

    val String.initial: Char get() = this[0]

    class Screen @Inject constructor(
        private val orders: Orders,
    ) {
        @Test
        fun `shows the total`() {
        }
    }
    """,
    """
    6-19 class Order
      8-9 variable Order.total
      10-11 method Order.find
      13-13 constant Order.LIMIT
      14-14 method Order.create
      16-18 class Order.Line
        17-17 method Order.Line.plus
    21-24 interface State
      22-22 class State.Open
      23-23 method State.rank
    26-28 interface Sink
      27-27 method Sink.take
    30-31 class Id
    33-36 enum Color
      35-35 method Color.hex
    38-38 function slug
    40-40 variable initial
    42-48 class Screen
      45-47 method Screen.shows the total
    """,
)

case(
    "modern.php",
    r"""
    <?php
    declare(strict_types=1);

    namespace Shop\Orders;

    use Shop\Item;

    #[Entity]
    final readonly class Order implements Priced
    {
        use Stamps;
        public const int LIMIT = 5;
        private ?Item $item = null;
        public function __construct(private int $id) {}
        #[Route('/orders')]
        public static function find(int|string $id): ?static { return null; }
    }

    trait Stamps
    {
        abstract protected function now(): int;
    }

    enum State: string
    {
        case Open = 'open';
        public function label(): string { return match ($this) { self::Open => 'o' }; }
    }

    function total(Order ...$orders): int { return 0; }
    namespace Shop\Empty;
    namespace Shop\Tax;
    const RATE = 2;
    """,
    """
    4-30 module Shop.Orders
      8-17 class Shop.Orders.Order
        12-12 constant Shop.Orders.Order.LIMIT
        13-13 variable Shop.Orders.Order.item
        14-14 method Shop.Orders.Order.__construct
        15-16 method Shop.Orders.Order.find
      19-22 class Shop.Orders.Stamps
        21-21 prototype Shop.Orders.Stamps.now
      24-28 enum Shop.Orders.State
        27-27 method Shop.Orders.State.label
      30-30 function Shop.Orders.total
    31-31 module Shop.Empty
    32-33 module Shop.Tax
      33-33 constant Shop.Tax.RATE
    """,
)

case(
    "modern.rb",
    """
    module Shop
      module Stamps
        extend ActiveSupport::Concern
        class_methods do
          def stamped? = true
        end
      end

      Line = Struct.new(:count) do
        def double
          count * 2
        end
      end

      class Orders::Rush < Base
        LIMIT = 5
        attr_reader :items
        class << self
          def find(id, **) = new(id:)
        end
        def total=(value)
        end
        def <=>(other)
          case other
          in {id:} then 0
          end
        end
        private def load!
        end
        private_class_method def self.build
        end
      end
    end
    """,
    """
    1-33 module Shop
      2-7 module Shop.Stamps
        5-5 function Shop.Stamps.stamped?
      9-13 class Shop.Line
        10-12 method Shop.Line.double
      15-32 class Shop.Orders.Rush
        16-16 constant Shop.Orders.Rush.LIMIT
        19-19 method Shop.Orders.Rush.find
        21-22 method Shop.Orders.Rush.total=
        23-27 method Shop.Orders.Rush.<=>
        28-29 method Shop.Orders.Rush.load!
        30-31 method Shop.Orders.Rush.build
    """,
)

case(
    "modern.rs",
    """
    #![allow(dead_code)]

    #[derive(Debug)]
    pub struct Orders<T, const N: usize>([T; N]);

    pub trait Priced {
        type Unit;
        const LIMIT: usize;
        async fn total(&self) -> u32;
    }

    impl<T: Priced, const N: usize> Iterator for Orders<T, N>
    where
        T: Clone,
    {
        type Item = T;
        #[inline]
        fn next(&mut self) -> Option<T> {
            let Some(x) = self.0.first() else { return None };
        }
    }

    impl dyn Priced {
        pub(crate) const unsafe fn raw() {}
    }

    cfg_if::cfg_if! {
        if #[cfg(unix)] {
            /// Opens it.
            pub fn open() -> u32 {
                1
            }
        } else {
            pub struct Handle;
            impl Handle {
                fn close(&self) {}
            }
        }
    }

    lazy_static! {
        /// All of them.
        pub static ref NAMES: Vec<u8> = {
            Vec::new()
        };
        static ref COUNT: u8 = 1;
    }

    thread_local! {
        static DEPTH: Cell<u8> = Cell::new(0);
    }

    unsafe extern "C" {
        fn abs(x: i32) -> i32;
    }

    #[cfg(test)]
    mod tests {
        #[tokio::test]
        async fn totals() {}
    }
    """,
    """
    3-4 struct Orders
    6-10 interface Priced
      7-7 type Priced.Unit
      8-8 constant Priced.LIMIT
      9-9 prototype Priced.total
    12-21 impl Orders
      16-16 type Orders.Item
      17-20 method Orders.next
    23-25 impl Priced
      24-24 method Priced.raw
    29-32 function open
    34-34 struct Handle
    35-37 impl Handle
      36-36 method Handle.close
    42-45 constant NAMES
    46-46 constant COUNT
    50-50 constant DEPTH
    54-54 prototype abs
    57-61 module tests
      59-60 function tests.totals
    """,
)

case(
    "modern.swift",
    """
    import Foundation

    @MainActor
    public final class Orders<T: Item>: ObservableObject {
        @Published private(set) var items: [T] = []
        static let limit = 5
        func find<K>(_ id: K) async throws -> T? { nil }
        #if DEBUG
        func dump() {}
        #endif
        enum State {
            case open
            var label: String { "open" }
        }
    }

    actor Cache {
        nonisolated func key() -> String { "" }
    }

    protocol Priced {
        associatedtype Unit
        var price: Int { get }
        init(price: Int)
        func total() -> Int
    }

    extension Array<Item> where Element: Priced {
        static func + (a: Self, b: Int) -> Self { a }
    }

    extension Orders.State: Codable {
        func encode() {}
    }

    #if os(iOS)
    struct Screen: View {
        var body: some View { Text("a") }
    }
    #endif
    """,
    """
    3-15 class Orders
      5-5 variable Orders.items
      6-6 variable Orders.limit
      7-7 method Orders.find
      9-9 method Orders.dump if DEBUG
      11-14 enum Orders.State
        13-13 property Orders.State.label
    17-19 class Cache
      18-18 method Cache.key
    21-26 interface Priced
      22-22 type Priced.Unit
      23-23 property Priced.price
      24-24 method Priced.init
      25-25 prototype Priced.total
    28-30 impl Array
      29-29 method Array.+
    32-34 impl Orders.State
      33-33 method Orders.State.encode
    37-39 struct Screen if os(iOS)
      38-38 property Screen.body if os(iOS)
    """,
)

case(
    "modern.ts",
    """
    class Store {
      static readonly LIMIT = 5
      static readonly defaults = { a: 1 }
      private count = 0
      readonly load = async (id: string): Promise<void> => {
      }
      #save = function () {}
      search = debounce((q: string) => {
      }, 10)
      static make: Maker = <T>(x: T) => x
      @action
      reset = () => {}
      cast = (() => {}) as Handler;
      onClose?: (code: number) => void
      names = list.map((x) => x)
    }
    """,
    """
    1-16 class Store
      2-2 constant Store.LIMIT
      3-3 constant Store.defaults
      5-6 method Store.load
      7-7 method Store.#save
      8-9 method Store.search
      10-10 method Store.make
      11-12 method Store.reset
      13-13 method Store.cast
      14-14 property Store.onClose
    """,
)
