//! UCC's calls as C statements.

use super::statements::Printer;
use super::text::upper;
use super::text::{Statement, list};
use crate::calls::ucc::{Arguments, Call, Datatype, Extent, Flag, TIMEOUT_SECONDS};
use crate::case::Memory;
use crate::program::Access;

impl Printer<'_> {
    /// In `outline`, `@` stands for the call. Without one the call must succeed.
    pub fn ucc_call(&mut self, call: &Call, outline: Option<&str>) -> Vec<Statement> {
        let mut name = |it| self.variables.name(it);
        let text = match *call {
            Call::CreateTeam(ref new) => {
                let way = if new.by_map { "EP_MAP" } else { "OOB" };
                let flags = if new.has_work_buffer { " | UCC_TEAM_PARAM_FIELD_FLAGS" } else { "" };
                let (team, id) = (name(new.team), new.id.unwrap_or(0));
                format!(
                    "{team} = create_team({}, UCC_TEAM_PARAM_FIELD_{way}{flags}, {id});",
                    self.members(&new.members)
                )
            }
            Call::Place(team, answers) => {
                format!("OK(place_in({}, &{}, &{}));", name(team), name(answers), name(answers.plus(1)))
            }
            Call::DestroyTeam(team) => format!("OK(destroy_team({}));", name(team)),
            Call::CreateType(it) => format!("OK(ucc_dt_create_generic(&three_words, NULL, &{}));", name(it)),
            Call::DestroyType(it) => format!("ucc_dt_destroy({});", name(it)),
            Call::Init { ref arguments, request, team } => {
                let call = format!("ucc_collective_init(&args, &{}, {})", name(request), name(team));
                return vec![
                    self.arguments(arguments),
                    Statement::plain(outline.unwrap_or("OK(@);").replace('@', &call)),
                ];
            }
            Call::Post(request) => format!("OK(ucc_collective_post({}));", name(request)),
            Call::Progress => "ucc_context_progress(context);".into(),
            Call::Wait { request, .. } => format!("EXPECT(wait_for({}), UCC_OK);", name(request)),
            Call::AwaitTimeout(request) => format!("EXPECT(wait_for({}), UCC_ERR_TIMED_OUT);", name(request)),
            Call::Finalize(request) => format!("OK(ucc_collective_finalize({}));", name(request)),
        };
        vec![Statement::plain(text)]
    }

    fn arguments(&mut self, given: &Arguments) -> Statement {
        let handles = |side: &str| format!(".{side}_memh.global_memh = handles[{}]", u8::from(side == "dst"));
        let optional = [
            ("TAG", given.tag.map(|tag| format!(".tag = {tag}"))),
            ("CB", given.callback.map(|it| format!(".cb = {{on_completion, &{}}}", self.variables.name(it)))),
            (
                "ACTIVE_SET",
                given.active_set.map(|(start, stride, size)| format!(".active_set = {{{start}, {stride}, {size}}}")),
            ),
            (
                "GLOBAL_WORK_BUFFER",
                (given.access == Access::Mapped).then(|| ".global_work_buffer = work_buffer".into()),
            ),
            ("MEM_MAP_SRC_MEMH", (given.access == Access::Handles).then(|| handles("src"))),
            ("MEM_MAP_DST_MEMH", (given.access == Access::Handles).then(|| handles("dst"))),
        ];
        let mask = ["FLAGS"].into_iter().chain(optional.iter().filter(|it| it.1.is_some()).map(|it| it.0));
        let mask = Vec::from_iter(mask.map(|it| format!("UCC_COLL_ARGS_FIELD_{it}"))).join(" | ");
        let flags =
            given.flags.iter().map(|flag| format!("UCC_COLL_ARGS_FLAG_{}", upper(flag).replace("64BIT", "_64BIT")));
        let mut values =
            vec![Some(Vec::from_iter(flags).join(" | ")).filter(|it| !it.is_empty()).unwrap_or("0".into())];
        let mut fields =
            vec![format!(".mask = {mask}, .flags = $, .coll_type = UCC_COLL_TYPE_{}", upper(given.collective))];
        fields.extend(given.collective.is_rooted().then(|| format!(".root = {}", given.root)));
        fields.extend(given.op.map(|op| format!(".op = UCC_OP_{}", upper(op))));
        fields.extend(given.flags.contains(&Flag::Timeout).then(|| format!(".timeout = {TIMEOUT_SECONDS}")));
        for (name, side) in ["src", "dst"].into_iter().zip(&given.sides) {
            values.push(self.value(&side.buffer));
            fields.push(match &side.extent {
                Extent::Count(count) => {
                    values.push(count.to_string());
                    format!(".{name}.info = {{$, $, $, $}}")
                }
                Extent::Arrays(counts, displacements) => {
                    values.extend([self.value(counts), self.value(displacements)]);
                    format!(".{name}.info_v = {{$, (void *)$, (void *)$, $, $}}")
                }
            });
            values.push(match side.datatype {
                Datatype::Predefined(element) => format!("UCC_DT_{}", upper(element)),
                Datatype::User(it) => self.variables.name(it),
            });
            let memory = if side.memory == Memory::Managed { "CUDA_MANAGED".into() } else { upper(side.memory) };
            values.push(format!("UCC_MEMORY_TYPE_{memory}"));
        }
        fields.extend(optional.into_iter().filter_map(|it| it.1));
        Statement {
            lends_arrays: true,
            ..Statement::new(format!("args = (ucc_coll_args_t){{{}}};", list(fields)), values)
        }
    }
}
