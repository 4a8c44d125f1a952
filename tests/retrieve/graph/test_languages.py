"""Uses in components, schemas and the smaller languages. `marked.py` says how to read the cases."""

import pytest

from tests.retrieve.graph.marked import differences, unreturned

CASES = {
    "components": {
        "src/coins.ts": "export function asCoins(pence: number) { return pence; }",
        "src/Purse.vue": """
            <template>
              <button @click="pay" :title="asCoins(1)">pay, don't wait</button>  => Purse.vue:pay() coins.ts:asCoins()
              <p v-for="each in owed">{{ asCoins(each) }}</p>  => Purse.vue:owed coins.ts:asCoins()
              <!-- {{ pay() }} -->
            </template>
            <script setup lang="ts">
            import { asCoins } from './coins';  => coins.ts:asCoins
            const owed = [1];
            function pay() {
              return asCoins(2);  => coins.ts:asCoins()
            }
            </script>
        """,
        "src/Older.vue": """
            <template>
              <a @click="settle">Settle</a>  => Older.vue:default.methods.settle()?
            </template>
            <script>
            export default {
              methods: {
                settle() {},
                close() { this.settle(); },  => Older.vue:default.methods.settle()
              },
            };
            </script>
        """,
        "src/Tag.svelte": """
            <script>
              import { asCoins } from './coins';  => coins.ts:asCoins
              function shown(n) { return asCoins(n); }  => coins.ts:asCoins()
            </script>
            {#if shown(1)}<b on:click={shown}>shown</b>{/if}  => Tag.svelte:shown() Tag.svelte:shown
            <style>b { shown: 1 }</style>
        """,
        "src/page.astro": """
            ---
            import { asCoins } from './coins';  => coins.ts:asCoins
            ---
            <ul>{[1].map((n) => <li>{asCoins(n)}</li>)}</ul>  => coins.ts:asCoins()
        """,
    },
    "stores": {
        "store.ts": """
            export const useShelf = create((set) => ({
              stock: (name) => set({ name }),
            }));
            export function tools() {
              return {
                dust() {},
              };
            }
        """,
        "page.ts": """
            import { useShelf } from './store';  => store.ts:useShelf
            import { tools } from './store';  => store.ts:tools
            useShelf.getState().stock('jam');  => store.ts:useShelf store.ts:useShelf.stock()?
            tools().dust();  => store.ts:tools() store.ts:tools.dust()
        """,
    },
    "scala": {
        "fees/Fees.scala": """
            package port.fees
            class Fee(val pence: Int) {
              def doubled: Int = 2
              def plus(n: Int): Int = n
            }
            object Rates {
              def daily(n: Int) = n
            }
        """,
        "Stay.scala": """
            package port
            import port.fees._
            import port.fees.{Rates => Prices}  => Fees.scala:Rates
            class Stay {
              def cost(fee: Fee): Int = {  => Fees.scala:Fee
                val other = new Fee(1)  => Fees.scala:Fee()
                other.plus(1)  => Fees.scala:Fee.plus()
                fee.doubled  => Fees.scala:Fee.doubled()
                Rates.daily(2)  => Fees.scala:Rates Fees.scala:Rates.daily()
                Prices.daily(3)  => Fees.scala:Rates Fees.scala:Rates.daily()
                nights()  => Stay.scala:Stay.nights()
              }
              def nights(): Int = 1
            }
        """,
    },
    "dart": {
        "lib/fees.dart": """
            class Fee {
              int plus(int n) => n;
              int twice(int plus) {
                return plus + this.plus(1);  => fees.dart:Fee.plus()
              }
            }
            int daily(int n) {
              return n;
            }
        """,
        "lib/rates.dart": "int weekly() => 7;",
        "lib/stay.dart": """
            import 'package:port/fees.dart';
            import 'rates.dart' as rates;
            class Stay {
              void cost(Fee fee) {  => fees.dart:Fee
                fee.plus(daily(1));  => fees.dart:Fee.plus() fees.dart:daily()
                final other = Fee();  => fees.dart:Fee()
                other.twice(2);  => fees.dart:Fee.twice()
                Fee().plus(3);  => fees.dart:Fee() fees.dart:Fee.plus()
                rates.weekly();  => rates.dart:weekly()
                leave();  => stay.dart:Stay.leave()
              }
              void leave() {}
            }
        """,
    },
    "elixir": {
        "lib/fees.ex": """
            defmodule Port.Fees do
              @spec daily(integer) :: integer
              def daily(n) when n > 0, do: n
              def weekly, do: daily(7)  => fees.ex:Port.Fees.daily()
            end
        """,
        "lib/stay.ex": """
            defmodule Port.Stay do
              alias Port.Fees
              alias Port.Fees, as: F
              def cost(nights) do
                Fees.daily(nights)  => fees.ex:Port.Fees.daily()
                nights |> F.daily() |> round_up()  => fees.ex:Port.Fees.daily() stay.ex:Port.Stay.round_up()
                Enum.map([], &round_up/1)  => stay.ex:Port.Stay.round_up
                Port.Fees.weekly()  => fees.ex:Port.Fees.weekly()
              end
              defp round_up(cost), do: Stay.of_a_library(cost) + Stay.cost(1)
            end
        """,
    },
    "lua": {
        "lua/port/fees.lua": """
            local M = {}
            local function hidden() end
            function M.daily(n)  => fees.lua:M
              return hidden()  => fees.lua:hidden()
            end
            function M:weekly()  => fees.lua:M
              return self.daily(7)  => fees.lua:M.daily()
            end
            function everywhere() end
            return M  => fees.lua:M
        """,
        "lua/port/stay.lua": """
            local fees = require("port.fees")
            local function cost()
              fees.daily(1)  => fees.lua:M.daily()
              fees:weekly()  => fees.lua:M.weekly()
              hidden()
              everywhere()  => fees.lua:everywhere()
            end
        """,
    },
    "objc": {
        "Fee.h": """
            @interface Fee : NSObject
            - (int)plus:(int)n;
            - (int)plus:(int)n times:(int)m;
            @end
        """,
        "Fee.m": """
            #import "Fee.h"
            static int rounded(int n) { return n; }
            @implementation Fee  => Fee.h:Fee
            - (int)plus:(int)n times:(int)m {
              return rounded(n) + [self base];  => Fee.m:rounded() Fee.m:Fee.base()
            }
            - (int)base { return 1; }
            @end
        """,
        "main.m": """
            #import "Fee.h"
            int main(void) {
              Fee *fee = make();  => Fee.h:Fee
              return [fee plus:1 times:2];  => Fee.h:Fee.plus() Fee.m:Fee.plus()
            }
        """,
    },
    "zig": {
        "src/fees.zig": """
            pub const Fee = struct {
                pence: u32,
                pub fn plus(self: *Fee, n: u32) u32 {  => fees.zig:Fee
                    return daily(n) + self.base();  => fees.zig:daily() fees.zig:Fee.base()
                }
                fn base(_: Fee) u32 { return 1; }  => fees.zig:Fee
            };
            pub fn daily(n: u32) u32 { return n; }
        """,
        "src/main.zig": """
            const fees = @import("fees.zig");
            pub fn main(fee: fees.Fee) void {  => fees.zig:Fee
                _ = fees.daily(1);  => fees.zig:daily()
                _ = try fee.plus(2);  => fees.zig:Fee.plus()
            }
        """,
    },
    "proto": {
        "fees.proto": 'syntax = "proto3";\npackage port.fees;\nmessage Fee { int32 pence = 1; }',
        "stay.proto": """
            syntax = "proto3";
            package port;
            import "fees.proto";
            message Stay {
              repeated port.fees.Fee fees = 1;  => fees.proto:Fee
            }
            service Stays {
              rpc Book(Stay) returns (fees.Fee);  => stay.proto:Stay fees.proto:Fee
            }
        """,
    },
    "graphql": {
        "schema.graphql": """
            type Fee {
              pence: Int
            }
            type Query {
              fees: [Fee!]!  => schema.graphql:Fee
            }
        """,
        "fees.graphql": """
            fragment Parts on Fee {  => schema.graphql:Fee
              __typename
            }
            query All {
              fees {  => schema.graphql:Query.fees?
                ...Parts  => fees.graphql:Parts()
              }
            }
        """,
    },
    "t-sql": {
        "dock.sql": """
            CREATE PROC [dbo].[Moor] @Id INT AS SELECT 1;
            GO
            CREATE FUNCTION [dbo].[Boat Name] (@Id INT) RETURNS INT AS BEGIN RETURN 1 END
            GO
            CREATE PROCEDURE dbo.Arrive @Moor INT AS
            BEGIN
                EXEC [dbo].[Moor] 1;  => dock.sql:dbo.Moor()
                SELECT @Moor;
                EXECUTE @r = Moor 2;  => dock.sql:dbo.Moor()
            END
        """,
    },
}


@pytest.mark.parametrize("name", CASES)
def test_each_line_uses_what_it_says(name):
    assert differences(CASES[name]) == []


@pytest.mark.parametrize("name", CASES)
def test_each_target_lists_its_users(name):
    assert unreturned(CASES[name]) == []
