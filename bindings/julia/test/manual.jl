let page = read(joinpath(ROOT, "docs", "julia.md"), String), sandbox = Module()
    blocks = [block[1] for block in eachmatch(r"^```julia\n(.*?)^```"ms, page)]
    @test !isempty(blocks)
    cd(mktempdir()) do
        @test_logs foreach(block -> include_string(sandbox, block), blocks)
    end
end
